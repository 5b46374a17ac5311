select order_id, status, amount / 100 as amount from {{ ref('raw_payments') }}
