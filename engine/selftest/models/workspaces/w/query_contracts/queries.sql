---
name: by_name
model_type: query
---
SELECT name, revenue FROM workspace.w GROUP BY name
---
name: original
model_type: query
---
SELECT id, DIMENSION('copy', id), name, vip, due, shipped, amount, weight, details FROM workspace.w
---
name: changed
model_type: query
---
SELECT id, DIMENSION('copy', CASE WHEN id = 5000000001 THEN id + 1 ELSE id END), name, vip, due, shipped, amount, weight, details FROM workspace.w
