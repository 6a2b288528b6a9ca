"""scikit-learn's five SVM estimators, with certified fits."""
