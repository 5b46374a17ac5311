---
name: ad_reporting
model_type: workspace
label: Ad reporting
comparison_date: {field: date_day}
parameters:
  - {name: is_within_last__union__date_day, label: Complete months, type: integer, default: 12}
  - {name: platforms, type: text, list: true, default: [google_ads]}
---
SELECT * FROM semantic.ad_reporting AS m
WHERE OPTIONAL_FILTER('recent', KATER__IS_WITHIN_LAST(m.date_day, :is_within_last__union__date_day, 'month', complete => TRUE), label='Recent months')
  AND OPTIONAL_FILTER('platform', KATER__IS_ONE_OF(m.platform, :platforms), label='Platforms')
