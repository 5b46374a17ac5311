pack: {name: kater, version: "1"}
policies:
  - id: contract_types
    type: require_data_type_when_contracted
    severity: error
    description: Every column of a dbt model has a type that a contract can state
  - id: known_types
    type: require_data_type
    severity: warning
    description: Every column has a type
  - id: described
    type: require_description
    severity: warning
    description: Tables and semantic models say what they hold
  - id: described_columns
    type: require_column_description
    severity: info
    description: Columns say what they hold
  - id: keyed
    type: require_key
    severity: warning
    description: Every table has a key
  - id: tested
    type: require_tests
    severity: warning
    description: Tables and semantic models are tested
  - id: personal_data
    type: require_sensitivity
    severity: warning
    description: Columns that are named like personal data have a sensitivity
    params:
      pattern: (?i)(^|_)(e_?mail(_address)?|phone(_number)?|ssn|passport|birth_?date|date_of_birth|(first|last|full)_?name|ip_address|card_number|iban)$
