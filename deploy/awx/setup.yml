---
# Run from your own machine, with CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN set. See docs/awx.md.
- name: Create the job templates and schedules
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    setup_organization: Default
    setup_folder: deploy/awx  # where the wrapper playbooks are in the project
    setup_variables: {}
    setup_vm_variables: {}  # the variables of the template assign_vm, which is made only if there are some
    setup_workflow_variables: {}  # those of the role converge, for the workflow, which is made only if there are some
    setup_approval_timeout: 86400  # seconds
    setup_vm_survey: "{{ playbook_dir }}/../../examples/vm-pools/survey.json"
    setup_jobs:
      - {name: reconcile, every: FREQ=MINUTELY;INTERVAL=10}
      - {name: drift, every: FREQ=HOURLY;INTERVAL=1}
      - {name: doctor}
    # Spark's counters are exact only from one minute to the next, so they get a job of their own.
    __setup_disabled: "{{ setup_variables.reconcile_disabled_controllers | default([]) }}"
    __setup_counts_spark: >-
      {{ setup_variables.spark_executor_metrics_enabled | default(false) | bool
         and 'spark_executor_metrics' not in __setup_disabled }}
    __setup_without_spark:
      spark_executor_metrics_enabled: false
    __setup_only_spark:
      reconcile_leader_election: false  # The ledger needs no Lease, and must not wait for that of reconcile.
      reconcile_disabled_controllers:
        - converge
        - otel_collector
        - pod_metrics
        - victoriametrics_convert
        - victoriametrics_stack
        - vmoperator_cleanup
        - vmoperator_runner
    __setup_spark_job: {name: spark, playbook: reconcile, every: FREQ=MINUTELY;INTERVAL=1}
    __setup_jobs: "{{ setup_jobs + ([__setup_spark_job] if __setup_counts_spark | bool else []) }}"
  tasks:
    - name: Check the settings
      ansible.builtin.assert:
        that: [setup_project_url is defined, setup_image is defined, setup_credential is defined]
        fail_msg: >-
          Set setup_project_url (a git URL), setup_image (the execution environment that you built)
          and setup_credential (the name of a Kubernetes bearer token credential in AWX).
        quiet: true

    - name: Check that Spark's counts have somewhere to go
      ansible.builtin.assert:
        that: setup_variables.spark_executor_metrics_pushgateway | default('', true) | length > 0
        fail_msg: >-
          Put spark_executor_metrics_pushgateway, the URL of a Pushgateway, into setup_variables.
          A textfile would be deleted with the job's pod.
        quiet: true
      when: __setup_counts_spark | bool

    - name: Register the execution environment
      awx.awx.execution_environment:
        name: steadystate
        image: "{{ setup_image }}"
        organization: "{{ setup_organization }}"

    - name: Create the project
      awx.awx.project:
        name: steadystate
        organization: "{{ setup_organization }}"
        scm_type: git
        scm_url: "{{ setup_project_url }}"
        wait: true

    - name: Create the inventory
      awx.awx.inventory:
        name: steadystate
        organization: "{{ setup_organization }}"

    - name: List localhost in it
      awx.awx.host:
        name: localhost
        inventory: steadystate

    - name: Create the job templates
      awx.awx.job_template:
        name: steadystate {{ item.name }}
        organization: "{{ setup_organization }}"
        project: steadystate
        playbook: "{{ [setup_folder, item.playbook | default(item.name) ~ '.yml'] | select | join('/') }}"
        inventory: steadystate
        credentials: ["{{ setup_credential }}"]
        execution_environment: steadystate
        extra_vars: "{{ setup_variables | combine(__setup_own if __setup_counts_spark | bool else {}) }}"
        diff_mode: true
        ask_job_type_on_launch: true
      loop: "{{ __setup_jobs }}"
      vars:
        __setup_own: "{{ __setup_only_spark if item.name == 'spark' else __setup_without_spark }}"

    - name: Create the template with which users get a VM
      awx.awx.job_template:
        name: steadystate assign_vm
        organization: "{{ setup_organization }}"
        project: steadystate
        playbook: "{{ [setup_folder, 'assign_vm.yml'] | select | join('/') }}"
        inventory: steadystate
        credentials: ["{{ setup_credential }}"]
        execution_environment: steadystate
        extra_vars: "{{ setup_vm_variables }}"
        ask_variables_on_launch: false  # or users could choose their own roles
        allow_simultaneous: true
        survey_enabled: true
        survey_spec: "{{ lookup('ansible.builtin.file', setup_vm_survey) | from_json }}"
      when: setup_vm_variables | length > 0

    - name: Create the workflow of preview, approval and apply
      when: setup_workflow_variables | length > 0
      block:
        - name: Create its job templates
          awx.awx.job_template:
            name: steadystate {{ item }}
            organization: "{{ setup_organization }}"
            project: steadystate
            playbook: "{{ [setup_folder, item ~ '.yml'] | select | join('/') }}"
            inventory: steadystate
            credentials: ["{{ setup_credential }}"]
            execution_environment: steadystate
            extra_vars: "{{ setup_workflow_variables }}"
            diff_mode: true
          loop: [preview, apply]

        - name: Join them
          awx.awx.workflow_job_template:
            name: steadystate deploy
            organization: "{{ setup_organization }}"
            workflow_nodes:
              - identifier: preview
                unified_job_template:
                  name: steadystate preview
                  type: job_template
                  organization: {name: "{{ setup_organization }}"}
                related:
                  success_nodes: [{identifier: approval}]
              - identifier: approval
                unified_job_template:
                  name: Apply what the preview shows?
                  type: workflow_approval
                  timeout: "{{ setup_approval_timeout | int }}"
                related:
                  success_nodes: [{identifier: apply}]
              - identifier: apply
                unified_job_template:
                  name: steadystate apply
                  type: job_template
                  organization: {name: "{{ setup_organization }}"}

    - name: Schedule the jobs that repeat
      awx.awx.schedule:
        name: steadystate {{ item.name }}
        organization: "{{ setup_organization }}"
        unified_job_template: steadystate {{ item.name }}
        rrule: DTSTART:20250101T000000Z RRULE:{{ item.every }}
      loop: "{{ __setup_jobs | selectattr('every', 'defined') }}"
