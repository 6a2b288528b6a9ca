"""Problems to solve by hand, with their sheets and their keys."""
