---
- name: Prepare a VM that is to run
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Install the stand-in CRDs and the VM
      steadystate.k8s.converge:
        src: ../../../tests/crds/vmoperator.yaml
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: benches}}
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: vm-runner, namespace: benches}}
          - apiVersion: vmoperator.jdrupes.org/v1
            kind: VirtualMachine
            metadata: {name: bench-1, namespace: benches}
            spec:
              vm:
                state: Running
                maximumCpus: 2
                disks:
                  - volumeClaimTemplate:
                      metadata: {name: system}
                      spec: {resources: {requests: {storage: 1Gi}}}
