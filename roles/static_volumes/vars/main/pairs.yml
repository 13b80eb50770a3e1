---
# One item for each volume: its own options, and those of its claim.
__static_volumes_pairs: >-
  {%- set pairs = [] -%}
  {%- for name, entry in static_volumes_volumes.items() -%}
  {%-   set volume = {'name': name} | combine(static_volumes_defaults, entry or {}, recursive=true) -%}
  {%-   set claim = {'name': volume.name, 'namespace': static_volumes_namespace} | combine(volume.claim | default({}, true)) -%}
  {%-   set reserved = volume | combine({'claim': {'name': claim.name, 'namespace': claim.namespace}}) -%}
  {%-   set _ = pairs.append({'volume': reserved, 'claim': claim}) -%}
  {%- endfor -%}
  {{ pairs }}

# A claim that is bound keeps what it has: it may have asked for less than its volume offers.
__static_volumes_claims: >-
  {%- set claims = [] -%}
  {%- for volume, pair in __static_volumes_declared.volumes | zip(__static_volumes_pairs) -%}
  {%-   set fitting = {} if volume.phase == 'Bound' else {
          'size': volume.capacity,
          'access_modes': volume.access_modes,
          'storage_class': volume.storage_class,
          'volume_mode': volume.volume_mode,
        } -%}
  {%-   set _ = claims.append(fitting | combine(pair.claim, {'volume_name': volume.name})) -%}
  {%- endfor -%}
  {{ claims }}

# Check mode has not deleted these volumes' claims, so the module would refuse to delete them.
__static_volumes_still_bound: >-
  {{ __static_volumes_removed.claims | zip(__static_volumes_pairs)
     | selectattr('0.changed') | map(attribute='1.volume.name') | list if ansible_check_mode else [] }}
