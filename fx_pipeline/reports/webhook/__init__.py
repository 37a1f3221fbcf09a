"""One summary after a run, posted to a Slack-compatible webhook."""
