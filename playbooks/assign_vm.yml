---
# For an AWX job template whose survey asks for assign_vm_pool, and may ask for assign_vm_state and assign_vm_console.
# The other variables belong in the template's own: see docs/virtual-machines-in-awx.md.
- name: Assign a VM to whoever launched the job
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    __assign_vm_console: "{{ assign_vm_console | default(false) | bool and assign_vm_state | default('present') == 'present' }}"
  tasks:
    - name: Check that AWX named the user, and the survey a pool
      ansible.builtin.assert:
        that:
          - awx_user_name | default('', true) | string | length > 0
          - assign_vm_pool | default('', true) | string | length > 0
        fail_msg: Set assign_vm_pool, and launch the job as an AWX user. A scheduled job has no awx_user_name.
        quiet: true

    - name: Fail if the console's file has nowhere to go
      ansible.builtin.fail:
        msg: Set assign_vm_console_folder in the job template, to a folder from which users can fetch their file.
      when: __assign_vm_console | bool and not assign_vm_console_folder | default('', true)

    - name: Assign or release the VM
      steadystate.k8s.vmoperator_assignment:
        namespace: "{{ assign_vm_namespace | default(omit) }}"
        pool: "{{ assign_vm_pool | string }}"
        user: "{{ awx_user_name | string }}"
        roles: "{{ assign_vm_roles | default([]) }}"
        require_grant: true
        state: "{{ assign_vm_state | default('present') }}"
      register: assign_vm_result

    - name: Fail if there is no VM to be had
      ansible.builtin.fail:
        msg: "{{ assign_vm_result.msg }}"
      when: assign_vm_result.reason is defined

    - name: Publish the VM for the next job of a workflow
      ansible.builtin.set_stats:
        data:
          assigned_vm: "{{ assign_vm_result.vm or '' }}"
        aggregate: false

    - name: Name the VM
      ansible.builtin.debug:
        msg: "{{ awx_user_name }} has {{ assign_vm_result.vm or 'no VM' }} from the pool {{ assign_vm_pool }}."

    - name: Run the VM, and hand out its console
      ansible.builtin.include_tasks: tasks/run_vm.yml
      when: __assign_vm_console | bool or assign_vm_start | default(false) | bool
