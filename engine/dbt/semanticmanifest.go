package dbt

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// This file holds the semantic layer as a manifest has it: with measures in the semantic models, or since dbt 1.12 in the metrics themselves.

type semanticLayer struct {
	SemanticModels map[string]semanticModel `json:"semantic_models"`
	Metrics        map[string]metric        `json:"metrics"`
	SavedQueries   map[string]savedQuery    `json:"saved_queries"`
}

type semanticPart struct {
	Name        string  `json:"name"`
	Label       string  `json:"label"`
	Description string  `json:"description"`
	Type        string  `json:"type"`
	Expr        sqlText `json:"expr"`
}

// sqlText is SQL, which dbt may keep as the number or the boolean that its YAML had.
type sqlText string

// UnmarshalJSONFrom reads any single value.
func (s *sqlText) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() != 'n' {
		*s = sqlText(token.String())
	}
	return err
}

func (p semanticPart) sql() string { return cmp.Or(string(p.Expr), p.Name) }

type semanticModel struct {
	semanticPart
	PrimaryEntity string `json:"primary_entity"`
	Defaults      struct {
		Date string `json:"agg_time_dimension"`
	} `json:"defaults"`
	Entities   []semanticPart `json:"entities"`
	Dimensions []struct {
		semanticPart
		Time struct {
			Grain    string    `json:"time_granularity"`
			Validity *struct{} `json:"validity_params"`
		} `json:"type_params"`
	} `json:"dimensions"`
	Measures []struct {
		semanticPart
		aggregation
	} `json:"measures"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
}

type aggregation struct {
	Model      string `json:"semantic_model"`
	Function   string `json:"agg"`
	Date       string `json:"agg_time_dimension"`
	Parameters struct {
		Percentile float64 `json:"percentile"`
		Discrete   bool    `json:"use_discrete_percentile"`
	} `json:"agg_params"`
	NonAdditive *struct {
		Date   string   `json:"name"`
		Choice string   `json:"window_choice"`
		Per    []string `json:"window_groupings"`
	} `json:"non_additive_dimension"`
}

type whereFilter struct {
	// Template is the one condition of a manifest of version 10.
	Template string        `json:"where_sql_template"`
	All      []whereFilter `json:"where_filters"`
}

type timeWindow struct {
	Count int    `json:"count"`
	Unit  string `json:"granularity"`
}

type metricInput struct {
	Name       string      `json:"name"`
	Alias      string      `json:"alias"`
	Filter     whereFilter `json:"filter"`
	Offset     timeWindow  `json:"offset_window"`
	FirstDayOf string      `json:"offset_to_grain"`
	IfNull     sqlText     `json:"fill_nulls_with"`
}

type metric struct {
	semanticPart
	Filter     whereFilter `json:"filter"`
	Parameters struct {
		Expr        sqlText       `json:"expr"`
		Measure     *metricInput  `json:"measure"`
		Aggregation *aggregation  `json:"metric_aggregation_params"`
		IfNull      sqlText       `json:"fill_nulls_with"`
		Numerator   metricInput   `json:"numerator"`
		Denominator metricInput   `json:"denominator"`
		Inputs      []metricInput `json:"metrics"`
		Window      timeWindow    `json:"window"`
		Since       string        `json:"grain_to_date"`
		Cumulative  struct {
			Window timeWindow   `json:"window"`
			Since  string       `json:"grain_to_date"`
			Choice string       `json:"period_agg"`
			Input  *metricInput `json:"metric"`
		} `json:"cumulative_type_params"`
	} `json:"type_params"`
}

type savedQuery struct {
	semanticPart
	Parameters struct {
		Metrics []string    `json:"metrics"`
		GroupBy []string    `json:"group_by"`
		Where   whereFilter `json:"where"`
		OrderBy []string    `json:"order_by"`
		Limit   int         `json:"limit"`
	} `json:"query_params"`
}
