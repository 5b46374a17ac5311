version: 2
models:
  - name: orders   # read by finance
    description: "Orders in {{ var('currency', 'euros') }}"
    config: {meta: {wiki: https://example.com/orders?tab=1}}
    columns:
      - &key
        name: order_id
        data_tests: [not_null]
      - name: status
        data_tests:
          - not_null:
              config:
                enabled: "{{ (target.name == 'ci') | as_bool }}"
                tags: [nightly]
  - name: stg_payments
    columns:
      - *key
