CREATE TABLE @.customers (id INTEGER NOT NULL, country VARCHAR(20), email VARCHAR(80));
CREATE TABLE @.orders (id INTEGER NOT NULL, customer_id INTEGER, region VARCHAR(20), amount DECIMAL(12,2))
