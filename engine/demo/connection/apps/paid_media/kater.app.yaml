id: app_129abe379bbf43b5a7012c252157e634
name: Paid media
figures:
  - query: ad_reporting/spend_by_platform
  - query: ad_reporting/funnel_by_platform
    better: higher
