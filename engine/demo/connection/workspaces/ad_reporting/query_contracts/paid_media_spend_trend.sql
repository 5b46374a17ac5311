---
name: paid_media_spend_trend
model_type: query
label: Spend by month
---
SELECT KATER__MONTH(w.date_day), w.currency, w.spend
FROM workspace.ad_reporting AS w
GROUP BY KATER__MONTH(w.date_day), w.currency
ORDER BY date_day, w.currency
