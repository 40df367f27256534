"""Routes for partner sites. The app process serves them, with HTTP Basic and without request signatures."""
