# The sources that a report's methods may cite, under the words that cite them.
Aalen and Johansen, 1978: >-
  O. O. Aalen and S. Johansen. An empirical transition matrix for non-homogeneous Markov chains based on censored observations. *Scandinavian Journal of Statistics*, 5(3):141–150, 1978.
Bartlett et al., 2015: >-
  J. W. Bartlett, S. R. Seaman, I. R. White, and J. R. Carpenter. Multiple imputation of covariates by fully conditional specification: accommodating the substantive model. *Statistical Methods in Medical Research*, 24(4):462–487, 2015.
Cox, 1972: >-
  D. R. Cox. Regression models and life-tables. *Journal of the Royal Statistical Society, Series B*, 34(2):187–202, 1972.
Efron, 1977: >-
  B. Efron. The efficiency of Cox's likelihood function for censored data. *Journal of the American Statistical Association*, 72(359):557–565, 1977.
Graf et al., 1999: >-
  E. Graf, C. Schmoor, W. Sauerbrei, and M. Schumacher. Assessment and comparison of prognostic classification schemes for survival data. *Statistics in Medicine*, 18(17–18):2529–2545, 1999. [doi:10.1002/(SICI)1097-0258(19990915/30)18:17/18<2529::AID-SIM274>3.0.CO;2-5](https://doi.org/10.1002/(SICI)1097-0258(19990915/30)18:17/18<2529::AID-SIM274>3.0.CO;2-5).
Grambsch and Therneau, 1994: >-
  P. M. Grambsch and T. M. Therneau. Proportional hazards tests and diagnostics based on weighted residuals. *Biometrika*, 81(3):515–526, 1994.
Harrell et al., 1982: >-
  F. E. Harrell, R. M. Califf, D. B. Pryor, K. L. Lee, and R. A. Rosati. Evaluating the yield of medical tests. *JAMA*, 247(18):2543–2546, 1982. [doi:10.1001/jama.1982.03320430047030](https://doi.org/10.1001/jama.1982.03320430047030).
Kaplan and Meier, 1958: >-
  E. L. Kaplan and P. Meier. Nonparametric estimation from incomplete observations. *Journal of the American Statistical Association*, 53(282):457–481, 1958. [doi:10.1080/01621459.1958.10501452](https://doi.org/10.1080/01621459.1958.10501452).
Nadeau and Bengio, 2003: >-
  C. Nadeau and Y. Bengio. Inference for the generalization error. *Machine Learning*, 52(3):239–281, 2003. [doi:10.1023/A:1024068626366](https://doi.org/10.1023/A:1024068626366).
Riley et al., 2019: >-
  R. D. Riley, K. I. E. Snell, J. Ensor, D. L. Burke, F. E. Harrell, K. G. M. Moons, and G. S. Collins. Minimum sample size for developing a multivariable prediction model: part II, binary and time-to-event outcomes. *Statistics in Medicine*, 38(7):1276–1296, 2019. [doi:10.1002/sim.7992](https://doi.org/10.1002/sim.7992).
Rubin, 1987: >-
  D. B. Rubin. *Multiple Imputation for Nonresponse in Surveys*. Wiley, 1987.
Vickers et al., 2008: >-
  A. J. Vickers, A. M. Cronin, E. B. Elkin, and M. Gonen. Extensions to decision curve analysis, a novel method for evaluating diagnostic tests, prediction models and molecular markers. *BMC Medical Informatics and Decision Making*, 8:53, 2008. [doi:10.1186/1472-6947-8-53](https://doi.org/10.1186/1472-6947-8-53).
Wood, 2011: >-
  S. N. Wood. Fast stable restricted maximum likelihood and marginal likelihood estimation of semiparametric generalized linear models. *Journal of the Royal Statistical Society, Series B*, 73(1):3–36, 2011. [doi:10.1111/j.1467-9868.2010.00749.x](https://doi.org/10.1111/j.1467-9868.2010.00749.x).
