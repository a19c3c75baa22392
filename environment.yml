name: survbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12 # Binder recognises only this form
  - altair >=6
  - beautifulsoup4
  - cloudpickle >=3
  - docutils
  - filelock
  - formulaic >=1.1
  - ipykernel >=6.30
  - joblib >=1.5
  - jupyter-book =1.0.4.post1
  - jupyterlab
  - lazy-loader >=0.4
  - lifelines >=0.30
  - matplotlib-base >=3.10
  - numpy >=2
  - optuna >=4
  - pandas >=2.2.2,<3
  - papermill >=2.6
  - platformdirs >=4
  - psutil
  - pyarrow
  - pygam >=0.12
  - pypdf
  - scikit-learn >=1.6.1
  - scikit-survival >=0.25,<0.29
  - scipy >=1.13,<1.17 # pygam needs the upper bound, but its conda package lacks it
  - seaborn >=0.13.2
  - statsmodels >=0.15
  - tqdm
  # For the tests.
  - distributed
  - nbgrader >=0.9.5
  - openpyxl
  - pytest
  - pip
  # pip adds what is left: XGBoost's CPU wheel, SurvSet, causaldata, MathJax and file readers.
  - pip:
      - --editable .
