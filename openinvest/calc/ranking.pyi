from openinvest.calc.text.ranking import *  # noqa: F403
