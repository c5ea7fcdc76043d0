-- Uses each command that decisions use, so that a Redis which would refuse one is not taken for usable.
redis.call('SET', KEYS[1], '', 'PX', '1000')
redis.call('SETRANGE', KEYS[1], '0', 'probe')
redis.call('PEXPIRE', KEYS[1], '1000')
redis.call('GETRANGE', KEYS[1], '0', '0')
redis.call('MGET', KEYS[1])
redis.call('DEL', KEYS[1])
return ''
