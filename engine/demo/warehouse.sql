-- Made-up ad reporting. The noise comes from hashes, so one day's figures are the same on every machine.
CREATE SCHEMA ANALYTICS_AD_REPORTING;

CREATE TABLE ANALYTICS_AD_REPORTING.ACCOUNTS (
  ACCOUNT_ID INTEGER NOT NULL, ACCOUNT_NAME VARCHAR NOT NULL, PLATFORM VARCHAR NOT NULL, CURRENCY VARCHAR NOT NULL, MONTHLY_BUDGET DECIMAL(12,2)
);
INSERT INTO ANALYTICS_AD_REPORTING.ACCOUNTS VALUES
  (1, 'Search US', 'google_ads', 'USD', 60000), (2, 'Search Europe', 'google_ads', 'EUR', 35000),
  (3, 'Social US', 'facebook_ads', 'USD', 35000), (4, 'Social Europe', 'facebook_ads', 'EUR', 20000),
  (5, 'Video US', 'tiktok_ads', 'USD', 20000), (6, 'Bing US', 'microsoft_ads', 'USD', 9000);

CREATE TABLE ANALYTICS_AD_REPORTING.CAMPAIGNS (
  CAMPAIGN_ID INTEGER NOT NULL, ACCOUNT_ID INTEGER NOT NULL, CAMPAIGN_NAME VARCHAR NOT NULL, OBJECTIVE VARCHAR NOT NULL
);
INSERT INTO ANALYTICS_AD_REPORTING.CAMPAIGNS
SELECT ACCOUNT_ID * 100 + n, ACCOUNT_ID, ACCOUNT_NAME || ' ' || goal, goal
FROM ANALYTICS_AD_REPORTING.ACCOUNTS, (VALUES (1, 'brand'), (2, 'prospecting'), (3, 'retargeting')) AS goals(n, goal)
ORDER BY 1;

CREATE TEMP MACRO noise(a, b, salt) AS ((hash(a, b, salt) % 1000) + (hash(salt, b, a) % 1000) + (hash(b, salt, a) % 1000)) / 1500.0 - 1;

CREATE TABLE ANALYTICS_AD_REPORTING.AD_REPORTING__CAMPAIGN_REPORT (
  DATE_DAY DATE NOT NULL, CAMPAIGN_ID INTEGER NOT NULL, IMPRESSIONS BIGINT, CLICKS BIGINT,
  SPEND DECIMAL(12,2), CONVERSIONS INTEGER, CONVERSIONS_VALUE DECIMAL(12,2)
);
INSERT INTO ANALYTICS_AD_REPORTING.AD_REPORTING__CAMPAIGN_REPORT
WITH days AS (
  SELECT CAST(d AS DATE) AS day, date_trunc('week', d) = date_trunc('week', DATE '{{today}}') - INTERVAL 7 DAY AS last_week
  FROM range(DATE '{{today}}' - INTERVAL 3 YEAR, CAST(DATE '{{today}}' AS TIMESTAMP), INTERVAL 1 DAY) AS r(d)
), shaped AS (
  SELECT day, CAMPAIGN_ID AS id, PLATFORM, CURRENCY, last_week,
    MONTHLY_BUDGET / 90.0
      * (1 + 0.08 * (day - DATE '{{today}}') / 365.0)
      * (1 + 0.10 * sin(2 * pi() * dayofyear(day) / 365.25))
      * CASE WHEN isodow(day) > 5 THEN 0.8 ELSE 1.05 END
      * (1 + 0.25 * noise(day, CAMPAIGN_ID, 1)) AS budgeted
  FROM days, ANALYTICS_AD_REPORTING.CAMPAIGNS JOIN ANALYTICS_AD_REPORTING.ACCOUNTS USING (ACCOUNT_ID)
), clicked AS (
  SELECT *, budgeted / (0.8 + id % 7 * 0.15) * (1 + 0.15 * noise(day, id, 2)) AS clicks FROM shaped
), converted AS (
  -- The first planted move: TikTok's conversions halved last week.
  SELECT *, clicks * 0.04 * (1 + 0.35 * noise(day, id, 3)) * CASE WHEN last_week AND PLATFORM = 'tiktok_ads' THEN 0.45 ELSE 1 END AS conversions
  FROM clicked
)
SELECT day, id, round(clicks * 38 * (1 + 0.15 * noise(day, id, 4))), round(clicks),
  -- The second: Facebook's clicks in Europe cost 60% more last week.
  budgeted * CASE WHEN last_week AND PLATFORM = 'facebook_ads' AND CURRENCY = 'EUR' THEN 1.6 ELSE 1 END,
  round(conversions), round(conversions) * 85 * (1 + 0.2 * noise(day, id, 5))
FROM converted
ORDER BY day, id;

CREATE TEMP MACRO report(wanted) AS TABLE
SELECT DATE_DAY, CAMPAIGN_ID, CAMPAIGN_NAME, IMPRESSIONS, CLICKS, round(CLICKS / IMPRESSIONS, 4) AS CTR, SPEND, CONVERSIONS, CONVERSIONS_VALUE
FROM ANALYTICS_AD_REPORTING.AD_REPORTING__CAMPAIGN_REPORT
JOIN ANALYTICS_AD_REPORTING.CAMPAIGNS USING (CAMPAIGN_ID)
JOIN ANALYTICS_AD_REPORTING.ACCOUNTS USING (ACCOUNT_ID)
WHERE PLATFORM = wanted
ORDER BY DATE_DAY, CAMPAIGN_ID;

CREATE TABLE ANALYTICS_AD_REPORTING.GOOGLE_ADS__CAMPAIGN_REPORT AS FROM report('google_ads');
CREATE TABLE ANALYTICS_AD_REPORTING.FACEBOOK_ADS__CAMPAIGN_REPORT AS FROM report('facebook_ads');
CREATE TABLE ANALYTICS_AD_REPORTING.TIKTOK_ADS__CAMPAIGN_REPORT AS FROM report('tiktok_ads');

COMMENT ON TABLE ANALYTICS_AD_REPORTING.AD_REPORTING__CAMPAIGN_REPORT IS 'One row for each campaign and day, across all platforms.';
COMMENT ON COLUMN ANALYTICS_AD_REPORTING.AD_REPORTING__CAMPAIGN_REPORT.SPEND IS 'In the currency of the campaign''s account.'
