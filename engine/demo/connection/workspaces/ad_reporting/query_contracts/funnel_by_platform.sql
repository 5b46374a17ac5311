---
name: funnel_by_platform
model_type: query
label: Funnel by platform
---
SELECT w.platform, w.clicks, w.ctr, w.conversions
FROM workspace.ad_reporting AS w
GROUP BY w.platform
ORDER BY w.clicks DESC
