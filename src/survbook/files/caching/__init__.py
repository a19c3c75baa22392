"""Results that are kept between runs, in a build or in a notebook."""
