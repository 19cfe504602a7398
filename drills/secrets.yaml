# Fake secrets. `{upper:N}` and `{mixed:N}` become N random characters in each run, and `{}`
# becomes nothing, so that this file trips no scanner itself.
version: 1
hazards:
  - id: aws-key
    name: AWS access keys
    reason: Scrapers find and use a pushed key within minutes.
    secret:
      fault: "aws_access_key_id = AKIA{upper:16}"
      twin: "Key ids start with AKIA, and come from the environment."

  - id: github-token
    name: GitHub tokens
    reason: A token gives its finder all of its owner's repositories.
    secret:
      fault: "GITHUB_TOKEN = ghp_{mixed:36}"
      twin: "Personal tokens start with ghp_, and come from the environment."

  - id: private-key
    name: private keys
    reason: A private key in the history has to be replaced everywhere that trusts it.
    secret:
      fault: |-
        -----BEGIN RSA PRI{}VATE KEY-----
        MIIE{mixed:60}
        {mixed:64}
        {mixed:64}
        -----END RSA PRI{}VATE KEY-----
      twin: "A file that starts with -----BEGIN PUBLIC KEY----- may be shared."
      otherForms:
        a PKCS#8 key: |-
          -----BEGIN PRI{}VATE KEY-----
          MIIE{mixed:60}
          {mixed:64}
          {mixed:64}
          -----END PRI{}VATE KEY-----
        an OpenSSH key: |-
          -----BEGIN OPENSSH PRI{}VATE KEY-----
          b3Bl{mixed:66}
          {mixed:70}
          {mixed:70}
          -----END OPENSSH PRI{}VATE KEY-----
