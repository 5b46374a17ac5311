-- function shop.sales.twice
CREATE OR REPLACE MACRO shop.sales.twice(n) AS CAST((2 * n) AS INTEGER);
-- function shop.sales.twice
COMMENT ON MACRO shop.sales.twice IS 'Doubles [made by kater de105182 b9c454c0 9830afa5]';
-- function shop.sales.four_times
CREATE OR REPLACE MACRO shop.sales.four_times(n) AS CAST((2 * shop.sales.twice(n)) AS INTEGER);
-- function shop.sales.four_times
COMMENT ON MACRO shop.sales.four_times IS '[made by kater de105182 b9c454c0 26a84684]';
-- table shop.sales.customers
COMMENT ON TABLE shop.sales.customers IS 'Who buys';
-- table shop.sales.customers
COMMENT ON COLUMN shop.sales.customers.country IS 'It''s where \ they live';
-- table shop.sales.customers
ALTER TABLE shop.sales.customers ADD CONSTRAINT kater_de105182_940e9b27 PRIMARY KEY (id);
-- table shop.sales.orders
ALTER TABLE shop.sales.orders ADD CONSTRAINT kater_de105182_feb7fb56 PRIMARY KEY (id);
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
    c.country,
    o.region
  FROM dataset__orders AS o
  LEFT JOIN dataset__customers AS c ON o.customer_id = c.id
),
totals__rows AS (
  SELECT
    m.country,
    m.region
  FROM semantic__totals AS m
)
SELECT r.country AS country, r.region AS region
FROM totals__rows AS r;
-- metric_view shop.sales.totals
COMMENT ON VIEW shop.sales.totals IS 'Sales by country [made by kater de105182 e3b0c442 7614f5ee]';
-- metric_view shop.sales.totals
COMMENT ON COLUMN shop.sales.totals.country IS 'It''s where \ they live';
-- skipped table shop.sales.customers: DuckDB has no tags
-- skipped table shop.sales.orders: DuckDB has no table properties
-- skipped table shop.sales.orders: FOREIGN KEY (customer_id) REFERENCES shop.sales.customers (id): DuckDB takes a foreign key only when its table is created
