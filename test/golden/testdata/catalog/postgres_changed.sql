-- function shop.sales.twice
ALTER FUNCTION shop.sales.twice(n integer) RENAME TO kater_old_twice;
-- function shop.sales.twice
CREATE OR REPLACE FUNCTION shop.sales.twice(n INTEGER, m INTEGER) RETURNS INTEGER LANGUAGE sql STABLE SET search_path = sales, pg_temp AS $kater$SELECT 2 * (n + m)$kater$;
-- function shop.sales.twice
ALTER FUNCTION shop.sales.twice OWNER TO kater;
-- function shop.sales.twice
DO $kater$DECLARE who text; BEGIN FOR who IN SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END FROM aclexplode((SELECT coalesce(proacl, acldefault('f', proowner)) FROM pg_proc p WHERE p.oid = 'shop.sales.twice'::regproc)) LOOP EXECUTE 'REVOKE ALL ON FUNCTION shop.sales.twice FROM ' || who; END LOOP; END$kater$;
-- function shop.sales.twice
GRANT EXECUTE ON FUNCTION shop.sales.twice TO PUBLIC;
-- function shop.sales.twice
GRANT EXECUTE ON FUNCTION shop.sales.twice TO kater;
-- function shop.sales.twice
DO $kater$BEGIN EXECUTE 'COMMENT ON FUNCTION shop.sales.twice IS ' || quote_literal('[made by kater de105182 687bb9ac 417822fb]' || (SELECT left(md5(concat(prosrc, prolang, prosecdef, provolatile, proisstrict, proleakproof, proparallel, proconfig)), 8) FROM pg_proc p WHERE p.oid = 'shop.sales.twice'::regproc)); END$kater$;
-- metric_view shop.sales.totals
DROP VIEW shop.sales.totals;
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
ALTER TABLE shop.sales.totals OWNER TO kater;
-- metric_view shop.sales.totals
DO $kater$DECLARE who text; BEGIN FOR who IN SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END FROM aclexplode((SELECT coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = 'shop.sales.totals'::regclass)) LOOP EXECUTE 'REVOKE ALL ON TABLE shop.sales.totals FROM ' || who; END LOOP; END$kater$;
-- metric_view shop.sales.totals
GRANT DELETE, INSERT, REFERENCES, SELECT, TRIGGER, TRUNCATE, UPDATE ON TABLE shop.sales.totals TO kater;
-- metric_view shop.sales.totals
DO $kater$BEGIN EXECUTE 'COMMENT ON VIEW shop.sales.totals IS ' || quote_literal('[made by kater de105182 e3b0c442 597b89d2]' || (SELECT (SELECT left(md5(concat(c.reloptions, ev_action, ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum), ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_rewrite p WHERE ev_class = c.oid AND rulename = '_RETURN') FROM pg_class c WHERE c.oid = 'shop.sales.totals'::regclass)); END$kater$;
-- metric_view shop.sales.totals
COMMENT ON COLUMN shop.sales.totals.country IS 'It''s where \ they live';
-- policy shop.sales.orders
ALTER POLICY kater_own_region ON shop.sales.orders TO PUBLIC USING ((SELECT pg_has_role('reader', 'USAGE')) OR (sales.orders.amount < 100)) WITH CHECK (true);
-- policy shop.sales.orders
DO $kater$BEGIN EXECUTE 'COMMENT ON POLICY kater_own_region ON shop.sales.orders IS ' || quote_literal('[made by kater de105182 915b0d58 ed75a20c]' || (SELECT left(md5(concat(polqual, polwithcheck, polroles, ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater_own_region' AND p.polrelid = 'shop.sales.orders'::regclass)); END$kater$;
-- policy shop.sales.orders
ALTER POLICY "kater: no rows without its filters" ON shop.sales.orders TO PUBLIC USING (((SELECT pg_has_role('reader', 'USAGE')) OR ((SELECT pg_describe_object(p.tableoid, p.oid, 0) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater_own_region' AND p.polrelid = 'shop.sales.orders'::regclass) IS NOT NULL))) WITH CHECK (true);
-- policy shop.sales.orders
DO $kater$BEGIN EXECUTE 'COMMENT ON POLICY "kater: no rows without its filters" ON shop.sales.orders IS ' || quote_literal('[made by kater de105182 915b0d58 3d4036d3]' || (SELECT left(md5(concat(polqual, polwithcheck, polroles, ARRAY(SELECT translate((pg_identify_object(refclassid, refobjid, refobjsubid)).identity, '"', '') FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY refclassid, refobjid, refobjsubid))), 8) FROM pg_catalog.pg_policy p WHERE p.polname = 'kater: no rows without its filters' AND p.polrelid = 'shop.sales.orders'::regclass)); END$kater$;
-- function shop.sales.kater_old_twice
DROP FUNCTION shop.sales.kater_old_twice(n integer);
-- function shop.sales.four_times
DROP FUNCTION shop.sales.four_times(n integer);
-- skipped table shop.sales.customers: PostgreSQL has no tags
