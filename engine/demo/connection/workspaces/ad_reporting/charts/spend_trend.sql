---
name: spend_trend
model_type: chart
label: Spend by month
chart: {kind: line, category: date_day, values: [spend], series: currency}
---
SELECT q.date_day, q.currency, q.spend FROM query.paid_media_spend_trend AS q
