CREATE TABLE @.customers (id INTEGER NOT NULL, country VARCHAR(20), credit INTEGER, vip BOOLEAN);
INSERT INTO @.customers VALUES (1, 'FR', 100, TRUE), (2, 'US', 200, FALSE), (3, 'US', 201, TRUE), (4, NULL, 50, NULL);
CREATE TABLE @.orders (id INTEGER NOT NULL, customer_id INTEGER, day DATE, placed ZONED, amount DECIMAL(12,2), items INTEGER);
INSERT INTO @.orders VALUES (1, 1, '2026-06-28', '2026-06-28 22:30:00+00:00', 1000.25, 1), (2, 1, '2026-07-31', '2026-07-31 23:30:00+00:00', 200.25, 2),
  (3, 2, '2026-07-31', '2026-07-31 10:00:00+00:00', 9000, 2), (4, 3, '2026-07-15', '2026-07-14 20:00:00-07:00', 100, 3), (5, 3, '2026-08-01', NULL, 100, 0);
CREATE TABLE @."Odd Name" ("Mixed Case" INTEGER, "select" VARCHAR(40), "start" INTEGER, "say ""hi""" INTEGER);
INSERT INTO @."Odd Name" VALUES (1, 'it''s', 3, 4), (2, 'plain', 3, 5);
CREATE TABLE @.nothing_yet (id INTEGER);
CREATE VIEW @.large_orders AS SELECT id, amount FROM @.orders WHERE amount > 150
