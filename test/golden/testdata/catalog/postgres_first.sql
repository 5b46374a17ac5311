-- function shop.sales.twice
CREATE OR REPLACE FUNCTION shop.sales.twice(n INTEGER) RETURNS INTEGER LANGUAGE sql STABLE SET search_path = sales, pg_temp AS $kater$SELECT 2 * n$kater$;
-- function shop.sales.twice
DO $kater$BEGIN EXECUTE 'COMMENT ON FUNCTION shop.sales.twice IS ' || quote_literal('Doubles [made by kater de105182 b9c454c0 fea61577]' || (SELECT left(md5(concat(prosrc, prolang, prosecdef, provolatile, proisstrict, proleakproof, proparallel, proconfig)), 8) FROM pg_proc p WHERE p.oid = 'shop.sales.twice'::regproc)); END$kater$;
-- function shop.sales.four_times
CREATE OR REPLACE FUNCTION shop.sales.four_times(n INTEGER) RETURNS INTEGER LANGUAGE sql STABLE SET search_path = sales, pg_temp AS $kater$SELECT 2 * shop.sales.twice(n)$kater$;
-- function shop.sales.four_times
DO $kater$BEGIN EXECUTE 'COMMENT ON FUNCTION shop.sales.four_times IS ' || quote_literal('[made by kater de105182 b9c454c0 28199a47]' || (SELECT left(md5(concat(prosrc, prolang, prosecdef, provolatile, proisstrict, proleakproof, proparallel, proconfig)), 8) FROM pg_proc p WHERE p.oid = 'shop.sales.four_times'::regproc)); END$kater$;
-- table shop.sales.customers
COMMENT ON TABLE shop.sales.customers IS 'Who buys';
-- table shop.sales.customers
COMMENT ON COLUMN shop.sales.customers.country IS 'It''s where \ they live';
-- table shop.sales.orders
ALTER TABLE shop.sales.orders SET (fillfactor = '70');
-- table shop.sales.customers
ALTER TABLE shop.sales.customers ADD CONSTRAINT kater_de105182_940e9b27 PRIMARY KEY (id);
-- table shop.sales.orders
ALTER TABLE shop.sales.orders ADD CONSTRAINT kater_de105182_feb7fb56 PRIMARY KEY (id);
-- table shop.sales.orders
ALTER TABLE shop.sales.orders ADD CONSTRAINT kater_de105182_e3ee4d1e FOREIGN KEY (customer_id) REFERENCES shop.sales.customers (id);
-- metric_view shop.sales.totals
CREATE OR REPLACE VIEW shop.sales.totals WITH (security_invoker = true) AS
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
DO $kater$BEGIN EXECUTE 'COMMENT ON VIEW shop.sales.totals IS ' || quote_literal('Sales by country [made by kater de105182 e3b0c442 7eb17111]' || (SELECT (SELECT left(md5(concat(c.reloptions, ev_action, ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum), ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_rewrite p WHERE ev_class = c.oid AND rulename = '_RETURN') FROM pg_class c WHERE c.oid = 'shop.sales.totals'::regclass)); END$kater$;
-- metric_view shop.sales.totals
COMMENT ON COLUMN shop.sales.totals.country IS 'It''s where \ they live';
-- policy shop.sales.orders
CREATE POLICY kater_own_region ON shop.sales.orders AS RESTRICTIVE TO PUBLIC USING (NOT ((SELECT pg_has_role('analyst', 'USAGE'))) OR (sales.orders.region = 'north')) WITH CHECK (true);
-- policy shop.sales.orders
DO $kater$BEGIN EXECUTE 'COMMENT ON POLICY kater_own_region ON shop.sales.orders IS ' || quote_literal('[made by kater de105182 915b0d58 96659627]' || (SELECT left(md5(concat(polqual, polwithcheck, polroles, ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater_own_region' AND p.polrelid = 'shop.sales.orders'::regclass)); END$kater$;
-- policy shop.sales.orders
CREATE POLICY "kater: no rows without its filters" ON shop.sales.orders AS RESTRICTIVE TO PUBLIC USING ((NOT ((SELECT pg_has_role('analyst', 'USAGE'))) OR ((SELECT pg_describe_object(p.tableoid, p.oid, 0) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater_own_region' AND p.polrelid = 'shop.sales.orders'::regclass) IS NOT NULL))) WITH CHECK (true);
-- policy shop.sales.orders
DO $kater$BEGIN EXECUTE 'COMMENT ON POLICY "kater: no rows without its filters" ON shop.sales.orders IS ' || quote_literal('[made by kater de105182 915b0d58 eaf1a0f3]' || (SELECT left(md5(concat(polqual, polwithcheck, polroles, ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater: no rows without its filters' AND p.polrelid = 'shop.sales.orders'::regclass)); END$kater$;
-- policy shop.sales.orders
CREATE POLICY "kater: all rows" ON shop.sales.orders AS PERMISSIVE TO PUBLIC USING (true) WITH CHECK (true);
-- policy shop.sales.orders
DO $kater$BEGIN EXECUTE 'COMMENT ON POLICY "kater: all rows" ON shop.sales.orders IS ' || quote_literal('[made by kater de105182 915b0d58 6b695d1a]' || (SELECT left(md5(concat(polqual, polwithcheck, polroles, ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater: all rows' AND p.polrelid = 'shop.sales.orders'::regclass)); END$kater$;
-- policy shop.sales.orders
ALTER TABLE shop.sales.orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
-- skipped table shop.sales.customers: PostgreSQL has no tags
