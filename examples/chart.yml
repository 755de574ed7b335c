---
- name: Install, upgrade or remove a chart
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep the storefront in step with its chart
      steadystate.k8s.converge:
        helm:
          - chart: chart/shop
            release: storefront
            values:
              colour: "{{ shop_colour | default('red') }}"
        namespace: default
        apply_set: storefront
        prune: true
        state: "{{ shop_state | default('present') }}"
