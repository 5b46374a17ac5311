---
name: w
model_type: workspace
comparison_date: {field: placed}
parameters:
  - {name: names, type: text, list: true, default: [Acme, "it's \\ $1"]}
  - {name: least, type: number, default: 0.5}
  - {name: since, type: date, default: 2025-06-30}
  - {name: flag, type: boolean, default: true}
  - {name: n, type: integer, default: 1}
---
SELECT * FROM semantic.sales
