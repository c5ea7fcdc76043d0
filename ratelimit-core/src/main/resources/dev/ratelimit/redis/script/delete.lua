-- Deletes all keys but the first, by which the call is routed.
for i = 2, #KEYS do
  redis.call('DEL', KEYS[i])
end
return ''
