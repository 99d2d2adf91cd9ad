package secrets

import (
	"context"
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"
)

const (
	serviceName      = "org.freedesktop.secrets"
	servicePath      = "/org/freedesktop/secrets"
	serviceInterface = "org.freedesktop.Secret."
	// noObject stands for no prompt, or no collection.
	noObject dbus.ObjectPath = "/"
)

// secretService is a session with the freedesktop.org Secret Service.
type secretService struct {
	bus     *dbus.Conn
	session dbus.ObjectPath
}

// wireSecret is the specification's Secret structure.
type wireSecret struct {
	Session     dbus.ObjectPath
	Parameters  []byte
	Value       []byte
	ContentType string
}

func openKeychain(ctx context.Context, environ []string) (keychain, error) {
	const fix = "start one, such as gnome-keyring-daemon, or use env:NAME or file:PATH"
	address := variable(environ, "DBUS_SESSION_BUS_ADDRESS")
	if runtimeDir := variable(environ, "XDG_RUNTIME_DIR"); address == "" && runtimeDir != "" {
		address = "unix:path=" + dbus.EscapeBusAddressValue(runtimeDir+"/bus")
	}
	if address == "" {
		return nil, errors.New("no Secret Service, as DBUS_SESSION_BUS_ADDRESS is not set; " + fix)
	}
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	service := &secretService{bus: bus}
	if err == nil {
		var unused dbus.Variant
		err = service.object(servicePath).Call(serviceInterface+"Service.OpenSession", 0, "plain", dbus.MakeVariant("")).
			Store(&unused, &service.session)
	}
	if err != nil {
		return nil, fmt.Errorf("no Secret Service: %w; %s", err, fix)
	}
	return service, nil
}

func (s *secretService) object(path dbus.ObjectPath) dbus.BusObject {
	return s.bus.Object(serviceName, path)
}

func attributes(name string) map[string]string {
	return map[string]string{"service": keychainService, "account": name}
}

func (s *secretService) load(name string) ([]byte, error) {
	item, err := s.find(name)
	if err != nil {
		return nil, err
	}
	var secret wireSecret
	err = s.object(item).Call(serviceInterface+"Item.GetSecret", 0, s.session).Store(&secret)
	return secret.Value, err
}

func (s *secretService) store(name, value string) error {
	var collection, item, prompt dbus.ObjectPath
	if err := s.object(servicePath).Call(serviceInterface+"Service.ReadAlias", 0, "default").Store(&collection); err != nil {
		return err
	}
	if collection == noObject {
		return errors.New("the Secret Service has no default keyring; make one in your desktop's password manager")
	}
	if err := s.unlock(collection); err != nil {
		return err
	}
	properties := map[string]dbus.Variant{
		serviceInterface + "Item.Label":      dbus.MakeVariant(keychainService + ": " + name),
		serviceInterface + "Item.Attributes": dbus.MakeVariant(attributes(name)),
	}
	secret := wireSecret{Session: s.session, Value: []byte(value), ContentType: "text/plain"}
	const replace = true
	if err := s.object(collection).Call(serviceInterface+"Collection.CreateItem", 0, properties, secret, replace).Store(&item, &prompt); err != nil {
		return err
	}
	return s.await(prompt)
}

func (s *secretService) delete(name string) error {
	item, err := s.find(name)
	if err != nil {
		return err
	}
	var prompt dbus.ObjectPath
	if err := s.object(item).Call(serviceInterface+"Item.Delete", 0).Store(&prompt); err != nil {
		return err
	}
	return s.await(prompt)
}

// find returns the item of that name, unlocked.
func (s *secretService) find(name string) (dbus.ObjectPath, error) {
	var unlocked, locked []dbus.ObjectPath
	err := s.object(servicePath).Call(serviceInterface+"Service.SearchItems", 0, attributes(name)).Store(&unlocked, &locked)
	switch {
	case err != nil:
		return "", err
	case len(unlocked) > 0:
		return unlocked[0], nil
	case len(locked) > 0:
		return locked[0], s.unlock(locked[0])
	}
	return "", ErrNotStored
}

func (s *secretService) unlock(object dbus.ObjectPath) error {
	var unlocked []dbus.ObjectPath
	var prompt dbus.ObjectPath
	if err := s.object(servicePath).Call(serviceInterface+"Service.Unlock", 0, []dbus.ObjectPath{object}).Store(&unlocked, &prompt); err != nil {
		return err
	}
	return s.await(prompt)
}

// await shows the service's own prompt, if it has one, and waits for the answer.
func (s *secretService) await(prompt dbus.ObjectPath) error {
	if prompt == noObject {
		return nil
	}
	signals := make(chan *dbus.Signal, 8)
	s.bus.Signal(signals)
	defer s.bus.RemoveSignal(signals)
	if err := s.bus.AddMatchSignal(dbus.WithMatchObjectPath(prompt), dbus.WithMatchMember("Completed")); err != nil {
		return err
	}
	if err := s.object(prompt).Call(serviceInterface+"Prompt.Prompt", 0, "").Err; err != nil {
		return err
	}
	for signal := range signals {
		if signal.Path != prompt || len(signal.Body) == 0 {
			continue
		}
		if dismissed, ok := signal.Body[0].(bool); ok && !dismissed {
			return nil
		}
		break
	}
	return errors.New("the keyring is locked; unlock it and try again")
}
