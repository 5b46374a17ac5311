# A DuckDB file stands in for the team's warehouse.
type: duckdb
path: ../../DEMO_DB.duckdb
select: [DEMO_DB.ANALYTICS_AD_REPORTING.*]
timezone: UTC
