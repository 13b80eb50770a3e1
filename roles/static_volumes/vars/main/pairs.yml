---
# One item for each volume: its state, its own options, and those of its claim. The class's alias is
# resolved before the merge, or one in the defaults would beat the entry's own class.
__static_volumes_pairs: >-
  {%- set pairs = [] -%}
  {%- for name, entry in static_volumes_volumes.items() -%}
  {%-   set layers = [{'name': name}] -%}
  {%-   for layer in [static_volumes_defaults, entry or {}] -%}
  {%-     set _ = layers.append(layer | dict2items | rejectattr('key', 'eq', 'storage_class_name') | items2dict) -%}
  {%-     set _ = layers.append({'storage_class': layer.storage_class_name} if 'storage_class_name' in layer else {}) -%}
  {%-     set _ = layers.append({'claim': {'name': layer.claim}} if layer.claim | default(none) is string else {}) -%}
  {%-   endfor -%}
  {%-   set volume = layers | combine(recursive=true) -%}
  {%-   set claim = volume.claim | default({}, true) -%}
  {%-   set place = {
          'name': claim.name | default(volume.name, true),
          'namespace': claim.namespace | default(static_volumes_namespace, true),
        } -%}
  {%-   set goes = 'absent' in [static_volumes_state, volume.state | default('') | lower | trim] -%}
  {%-   set state = {'state': 'absent'} if goes else {} -%}
  {%-   set _ = pairs.append({
          'goes': goes,
          'volume': volume | combine({'claim': place}, state),
          'claim': claim | combine(place, {'volume_name': volume.name}, state),
        }) -%}
  {%- endfor -%}
  {{ pairs }}

__static_volumes_staying: "{{ __static_volumes_pairs | rejectattr('goes') | list }}"
__static_volumes_going: "{{ __static_volumes_pairs | selectattr('goes') | list }}"

# A claim that is bound keeps what it has: it may have asked for less than its volume offers.
__static_volumes_claims: >-
  {%- set claims = [] -%}
  {%- for volume, pair in __static_volumes_declared.volumes | zip(__static_volumes_staying) -%}
  {%-   set fitting = {} if volume.phase == 'Bound' else {
          'size': volume.capacity,
          'access_modes': volume.access_modes,
          'storage_class': volume.storage_class,
          'volume_mode': volume.volume_mode,
        } -%}
  {%-   set _ = claims.append(fitting | combine(pair.claim)) -%}
  {%- endfor -%}
  {{ claims }}

# Check mode has not deleted these volumes' claims, so the module would refuse to delete them.
__static_volumes_still_bound: >-
  {{ __static_volumes_doomed.results | default([]) | map(attribute='claims', default=[]) | flatten
     | selectattr('phase', 'eq', 'Bound') | map(attribute='volume_name') | list }}
