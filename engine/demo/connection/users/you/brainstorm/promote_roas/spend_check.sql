-- Does the model agree with the platform's own report?
SELECT m.currency, m.spend
FROM semantic.ad_reporting AS m
WHERE m.platform = 'google_ads'
GROUP BY m.currency;

SELECT a.currency AS currency, SUM(g.spend) AS spend
FROM DEMO_DB.ANALYTICS_AD_REPORTING.GOOGLE_ADS__CAMPAIGN_REPORT AS g
JOIN DEMO_DB.ANALYTICS_AD_REPORTING.CAMPAIGNS AS c ON g.campaign_id = c.campaign_id
JOIN DEMO_DB.ANALYTICS_AD_REPORTING.ACCOUNTS AS a ON c.account_id = a.account_id
GROUP BY a.currency;
