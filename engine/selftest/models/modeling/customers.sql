---
name: customers
model_type: db_dataset
database: ${self_test}
schema: ${self_test}
table: ${customers}
---
CREATE TABLE self_test.self_test.customers (
  -- @unique
  id ${INTEGER},
  name ${TEXT},
  credit ${INTEGER},
  vip ${BOOLEAN}
);
