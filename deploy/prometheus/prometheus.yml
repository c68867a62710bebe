global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - rules.yml

# One job for each app: the rules and the dashboards add workers up by job.
scrape_configs:
  - job_name: tastedrift
    static_configs:
      - targets: ["worker-1:6066", "worker-2:6067"]
