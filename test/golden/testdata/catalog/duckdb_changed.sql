-- function shop.sales.twice
DROP MACRO shop.sales.twice;
-- function shop.sales.twice
CREATE OR REPLACE MACRO shop.sales.twice(n, m) AS CAST((2 * (n + m)) AS INTEGER);
-- function shop.sales.twice
COMMENT ON MACRO shop.sales.twice IS '[made by kater de105182 687bb9ac 568fc78f]';
-- metric_view shop.sales.totals
CREATE OR REPLACE VIEW shop.sales.totals AS
WITH dataset__orders AS (
  SELECT
    orders.customer_id,
    orders.region
  FROM shop.sales.orders AS orders
),
dataset__customers AS (
  SELECT
    customers.id,
    customers.country
  FROM shop.sales.customers AS customers
),
semantic__totals AS (
  SELECT
    o.region,
    c.country
  FROM dataset__orders AS o
  LEFT JOIN dataset__customers AS c ON o.customer_id = c.id
),
totals__rows AS (
  SELECT
    m.region,
    m.country
  FROM semantic__totals AS m
)
SELECT r.region AS region, r.country AS country
FROM totals__rows AS r;
-- metric_view shop.sales.totals
COMMENT ON VIEW shop.sales.totals IS '[made by kater de105182 e3b0c442 22b9bec7]';
-- metric_view shop.sales.totals
COMMENT ON COLUMN shop.sales.totals.country IS 'It''s where \ they live';
-- function shop.sales.four_times
DROP MACRO shop.sales.four_times;
-- skipped table shop.sales.customers: DuckDB has no tags
-- skipped table shop.sales.orders: DuckDB has no table properties
-- skipped table shop.sales.orders: FOREIGN KEY (customer_id) REFERENCES shop.sales.customers (id): DuckDB takes a foreign key only when its table is created
