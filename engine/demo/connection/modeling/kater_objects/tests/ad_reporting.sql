---
name: spend_needs_currency
model_type: test
model: semantic.ad_reporting
expect:
  refused: not_additive_across
---
SELECT m.platform, m.spend FROM semantic.ad_reporting AS m GROUP BY m.platform

---
name: clicks_impressions_by_platform
model_type: test
model: semantic.ad_reporting
given:
  - table: DEMO_DB.ANALYTICS_AD_REPORTING.ACCOUNTS
    rows:
      - {ACCOUNT_ID: 1, PLATFORM: google_ads}
      - {ACCOUNT_ID: 2, PLATFORM: tiktok_ads}
  - table: DEMO_DB.ANALYTICS_AD_REPORTING.CAMPAIGNS
    rows:
      - {CAMPAIGN_ID: 10, ACCOUNT_ID: 1}
      - {CAMPAIGN_ID: 20, ACCOUNT_ID: 2}
  - table: DEMO_DB.ANALYTICS_AD_REPORTING.AD_REPORTING__CAMPAIGN_REPORT
    rows:
      - {DATE_DAY: 2026-07-01, CAMPAIGN_ID: 10, CLICKS: 10, IMPRESSIONS: 100}
      - {DATE_DAY: 2026-07-02, CAMPAIGN_ID: 10, CLICKS: 20, IMPRESSIONS: 900}
      - {DATE_DAY: 2026-07-01, CAMPAIGN_ID: 20, CLICKS: 5, IMPRESSIONS: 500}
picker:
  fields: [{field: platform}, {field: clicks}, {field: impressions}, {field: ctr}]
expect:
  columns: [platform, clicks, impressions, ctr]
  rows:
    - [google_ads, 30, 1000, 0.03]
    - [tiktok_ads, 5, 500, 0.01]
---
SELECT m.platform, m.clicks, m.impressions, m.ctr FROM semantic.ad_reporting AS m GROUP BY m.platform

---
name: budgets_count_once
model_type: test
model: semantic.ad_reporting
expect:
  same_as:
    key: [currency]
    native: SELECT currency, SUM(monthly_budget) AS monthly_budget FROM DEMO_DB.ANALYTICS_AD_REPORTING.ACCOUNTS GROUP BY currency
---
SELECT m.currency, m.monthly_budget FROM semantic.ad_reporting AS m GROUP BY m.currency
