name: shop
profile: shop
models:
  shop:
    +materialized: table
    staging: {+materialized: view}
