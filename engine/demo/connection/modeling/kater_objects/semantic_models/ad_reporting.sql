---
name: ad_reporting
model_type: semantic
label: Ad reporting
description: Daily results of each campaign, with its account. Money is in the account's own currency.
tags: [marketing]
---
SELECT
  r.date_day,
  a.platform,
  a.currency,
  a.account_name,
  c.campaign_name,
  c.objective,
  -- @format currency(currency, 2)
  MEASURE('spend', SUM(r.spend), NOT_ADDITIVE_ACROSS(currency)) AS "Spend",
  -- @format currency(currency, 2)
  MEASURE('conversion_value', SUM(r.conversions_value), NOT_ADDITIVE_ACROSS(currency)) AS "Conversion value",
  -- The join repeats each account for every campaign and day. Its budget still counts once.
  -- @format currency(currency, 0)
  MEASURE('monthly_budget', SUM(a.monthly_budget), NOT_ADDITIVE_ACROSS(currency)) AS "Monthly budget",
  -- @format number(0)
  MEASURE('impressions', SUM(r.impressions)) AS "Impressions",
  -- @format number(0)
  MEASURE('clicks', SUM(r.clicks)) AS "Clicks",
  -- @format number(0)
  MEASURE('conversions', SUM(r.conversions)) AS "Conversions",
  -- @format percent(2)
  MEASURE('ctr', EVAL(clicks) / NULLIF(EVAL(impressions), 0)) AS "Click-through rate",
  -- @format number(2)
  MEASURE('roas', EVAL(conversion_value) / NULLIF(EVAL(spend), 0)) AS "Return on ad spend"
FROM kater_dataset.ad_reporting__campaign_report AS r
LEFT JOIN kater_dataset.campaigns AS c ON r.campaign_id = c.campaign_id
LEFT JOIN kater_dataset.accounts AS a ON c.account_id = a.account_id
