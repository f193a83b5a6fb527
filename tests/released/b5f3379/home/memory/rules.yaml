blocklist: []  # never bought, e.g. [TSLA, 0700.HK]
watchlist: []  # bought with a warning

# The profile in force: default, conservative, or one that you add under profiles.
profile: default

# Past `warn` a buy is booked with a warning. Past `restrict` it is refused, unless you give
# --override "reason". Any rule takes either level or both; `none` switches one off.
# A rule or level that you delete goes back to its default.
# Weights are fractions of everything you hold, cash included. Money is in the base currency.
profiles:
  default:
    max_single_weight: {warn: 0.30, restrict: 0.40}  # one holding's weight
    max_hhi: {warn: 0.30}  # concentration (HHI)
    max_delta_hhi: {warn: 0.10}  # the rise in concentration (HHI)
    min_effective_n: {warn: 3}  # the effective number of holdings (broad funds aside)
    max_portfolio_volatility: {restrict: 0.24}  # yearly volatility
    max_delta_volatility: {warn: 0.10}  # the rise in yearly volatility
    max_adv_ratio: {warn: 0.01, restrict: 0.10}  # an order's share of a day's trading
    min_weighted_adv: {warn: 3000000}  # average daily traded value
    max_weighted_range_bps: {warn: 400}  # the average daily price range
    max_turnover: {warn: 0.50}  # turnover
    max_position_delta: {warn: 0.30}  # the change in one holding's weight
    # max_holdings: {restrict: 20}
  conservative:
    max_single_weight: {warn: 0.20, restrict: 0.30}
    max_hhi: {warn: 0.25}
    max_delta_hhi: {warn: 0.05}
    min_effective_n: {warn: 4}
    max_portfolio_volatility: {restrict: 0.20}
    max_delta_volatility: {warn: 0.06}
    max_adv_ratio: {warn: 0.005, restrict: 0.05}
    min_weighted_adv: {warn: 5000000}
    max_weighted_range_bps: {warn: 300}
    max_turnover: {warn: 0.30}
    max_position_delta: {warn: 0.20}

# Limits for one symbol, over those of its kind and the profile.
symbols:
  # NVDA:
  #   max_single_weight: {warn: 0.10, restrict: 0.15}

# Limits for a kind: stock, etf, fund, bond, metal, crypto or other.
kinds:
  # crypto:
  #   max_single_weight: {restrict: 0.05}  # each coin
  #   max_kind_weight: {restrict: 0.10}  # all coins together

# Funds that hold a whole market. They are never restricted for concentration or volatility.
broad_funds: [
  # World shares
  VT, ACWI, VXUS, IXUS, VEA, IEFA, EFA, VWO, IEMG, VTIAX, VTWAX,
  # US shares
  SPY, VOO, IVV, SPYM, VTI, ITOT, SCHB, VTSAX, VFIAX, FXAIX, FSKAX,
  # Bonds
  BND, AGG, BNDX, BNDW, VBTLX, AGGG.L,
  # Listed in Europe
  VWRL.L, VWRP.L, VWRA.L, VWRL.AS, VWCE.DE, IWDA.AS, IWDA.L, SWDA.L, EUNL.DE, CSPX.L, VUSA.L,
  VUAG.L, SXR8.DE,
  # Australia, Canada, Japan
  VAS.AX, A200.AX, VGS.AX, IVV.AX, XEQT.TO, VEQT.TO, VFV.TO, "1306.T",
  # China and Hong Kong
  "510300.SS", "510310.SS", "159919.SZ", "510500.SS", "FUND:110020", "2800.HK",
  ]
