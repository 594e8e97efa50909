# Deploys the flows that `trendloom schedule` serves to a work pool. See docs/how-to/schedule.md.
name: trendloom

# Trendloom is installed beside the worker, so there is no code to build, push or pull.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $TRENDLOOM_WORKSPACE }}"

definitions:
  deployment_defaults: &defaults
    name: trendloom
    parameters:
      workspace: "{{ $TRENDLOOM_WORKSPACE }}"
    work_pool:
      name: "{{ $TRENDLOOM_POOL }}"
      job_variables:
        env:
          DO_NOT_TRACK: "1"

deployments:
  - <<: *defaults
    entrypoint: flows.scheduled.daily
    schedules:
      - cron: "0 6 * * *"
        timezone: "{{ $TZ }}"
  - <<: *defaults
    entrypoint: flows.scheduled.weekly
    schedules:
      - cron: "0 8 * * 0"
        timezone: "{{ $TZ }}"
  - <<: *defaults
    entrypoint: flows.scheduled.report
    schedules:
      - cron: "0 7 * * 1"
        timezone: "{{ $TZ }}"
