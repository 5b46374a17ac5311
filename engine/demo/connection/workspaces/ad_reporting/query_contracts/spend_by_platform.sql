---
name: spend_by_platform
model_type: query
label: Spend by platform
---
SELECT w.platform, w.currency, w.spend
FROM workspace.ad_reporting AS w
GROUP BY w.platform, w.currency
ORDER BY w.spend DESC
