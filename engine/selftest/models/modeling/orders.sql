---
name: orders
model_type: db_dataset
database: ${self_test}
schema: ${self_test}
table: ${orders}
---
CREATE TABLE self_test.self_test.orders (
  -- @unique
  id ${INTEGER},
  customer_id ${INTEGER},
  due ${DATE},
  placed ${TIMESTAMP},
  shipped ${INSTANT},
  amount ${DECIMAL},
  weight ${FLOAT},
  details ${JSON}
);
