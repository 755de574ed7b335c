---
- name: Act with the settings of the role vmoperator_runner
  module_defaults:
    steadystate.k8s.vmoperator_runner: &settings
      namespace: "{{ assign_vm_namespace | default(omit) }}"
      runner_data_storage_class: "{{ vmoperator_runner_runner_data_storage_class | default(omit) }}"
      cpu_overcommit: "{{ vmoperator_runner_cpu_overcommit | default(omit) }}"
      ram_overcommit: "{{ vmoperator_runner_ram_overcommit | default(omit) }}"
      load_balancer_service: "{{ vmoperator_runner_load_balancer_service | default(omit) }}"
      logging_properties: "{{ vmoperator_runner_logging_properties | default(omit) }}"
      allowed_images: "{{ vmoperator_runner_allowed_images | default(omit) }}"
      allowed_bridges: "{{ vmoperator_runner_allowed_bridges | default(omit) }}"
      allowed_ports: "{{ vmoperator_runner_allowed_ports | default(omit) }}"
      allowed_cdrom_urls: "{{ vmoperator_runner_allowed_cdrom_urls | default(omit) }}"
      allow: "{{ vmoperator_runner_allow | default(omit) }}"
    steadystate.k8s.vmoperator_vm: *settings
  vars:
    __assign_vm_names: "{{ [assign_vm_result.vm] if assign_vm_result.vm else assign_vm_result.released }}"
    # Check mode has not stored a new assignment, so the pool's grants would not count yet.
    __assign_vm_is_held: "{{ assign_vm_result.vm is not none and not (ansible_check_mode and assign_vm_result is changed) }}"
    __assign_vm_retries: "{{ 0 if ansible_check_mode else (assign_vm_timeout | default(300) | int + 1) // 2 }}"
  block:
    - name: Read the VM's state
      steadystate.k8s.vmoperator_vm_info:
        namespace: "{{ assign_vm_namespace | default(omit) }}"
        name: "{{ assign_vm_result.vm }}"
      register: __assign_vm_found
      when: __assign_vm_is_held | bool

    - name: Start the VM if it was stopped, which takes the grant start
      steadystate.k8s.vmoperator_vm:
        name: "{{ assign_vm_result.vm }}"
        state: running
        user: "{{ awx_user_name | string }}"
        roles: "{{ assign_vm_roles | default([]) }}"
      when: __assign_vm_is_held | bool and __assign_vm_found.vms[0].state == 'Stopped'

    # After a release, this has the runner log the user out.
    - name: Run the VM, once an old pod has shut down
      steadystate.k8s.vmoperator_runner:
        names: "{{ __assign_vm_names }}"
      register: __assign_vm_run
      until: ansible_check_mode or 'spec.vm.state' not in __assign_vm_run.pending | default([]) | map(attribute='fields') | flatten
      retries: "{{ __assign_vm_retries }}"
      delay: 2
      when: __assign_vm_names | length > 0

    - name: Write the console's file, once the VM has booted
      steadystate.k8s.vmoperator_console:
        namespace: "{{ assign_vm_namespace | default(omit) }}"
        name: "{{ assign_vm_result.vm }}"
        user: "{{ awx_user_name | string }}"
        roles: "{{ assign_vm_roles | default([]) }}"
        password_validity: "{{ vmoperator_runner_password_validity | default(omit) }}"
        dest: "{{ assign_vm_console_folder }}/{{ awx_user_name | string | urlencode | replace('/', '%2F') }}.vv"
      register: assign_vm_console_result
      until: assign_vm_console_result.reason | default('') not in ['NotRunning', 'NotLoggedIn']
      retries: "{{ __assign_vm_retries }}"
      delay: 2
      when: __assign_vm_console | bool and not ansible_check_mode

    - name: Publish the file's path for the next job of a workflow
      ansible.builtin.set_stats:
        data:
          assigned_console: "{{ assign_vm_console_result.dest }}"
        aggregate: false
      when: assign_vm_console_result.dest is defined

    - name: Name the file
      ansible.builtin.debug:
        msg: Open {{ assign_vm_console_result.dest }} with remote-viewer.
      when: assign_vm_console_result.dest is defined
