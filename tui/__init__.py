"""The app: where the client and the widgets meet."""
