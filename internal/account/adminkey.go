package account

// AdminKey returns the hash of the operator's first key, if there is one.
func (d *Directory) AdminKey() (KeyHash, bool) {
	for hash, k := range d.current.Load().keys {
		if k.isAdmin() {
			return hash, true
		}
	}
	return KeyHash{}, false
}
