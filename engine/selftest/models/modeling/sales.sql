---
name: customers
model_type: kater_dataset
---
SELECT * FROM self_test.self_test.customers
---
name: orders
model_type: kater_dataset
---
SELECT * FROM self_test.self_test.orders
---
name: untyped
model_type: kater_dataset
custom_sql: true
---
SELECT DIMENSION('placed', o.placed), DIMENSION('due', o.due), DIMENSION('amount', o.amount) FROM self_test.self_test.orders AS o
---
name: sales
model_type: semantic
---
SELECT o.*, c.name, c.vip,
  MEASURE('revenue', KATER__SUM(o.amount)), MEASURE('order_count', COUNT(o.id)),
  MEASURE('total_credit', SUM(c.credit)), MEASURE('vip_credit', SUM(c.credit) FILTER (WHERE c.vip))
FROM kater_dataset.orders AS o LEFT JOIN kater_dataset.customers AS c ON o.customer_id = c.id
