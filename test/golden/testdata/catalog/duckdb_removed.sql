-- metric_view shop.sales.totals
DROP VIEW shop.sales.totals;
-- function shop.sales.twice
DROP MACRO shop.sales.twice;
-- skipped table shop.sales.customers: DuckDB has no tags
