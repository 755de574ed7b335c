"""What every layer uses: data, errors, files, YAML and masking. Nothing here makes a request."""
