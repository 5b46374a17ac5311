---
name: spend_conversion_value_by_platform
model_type: query
label: Spend and return by platform
---
SELECT w.platform, w.currency, w.spend, w.conversion_value, w.roas
FROM workspace.ad_reporting AS w
GROUP BY w.platform, w.currency
ORDER BY w.spend DESC
