# frozen_string_literal: true

# The first release.
class CreateSite < ActiveRecord::Migration[6.1]
  def change
    %i[profiles roles teams].each { |name| create_table(name) }
    create_table(:users) { |t| t.string :type }
    add_reference :users, :profile
    %i[posts comments notes invoices memberships keys].each do |name|
      create_table(name) { |t| t.references :user, foreign_key: true }
    end
    create_table(:visits) { |t| t.references :user }
    create_table(:sessions) { |t| t.references :user, foreign_key: { on_delete: :cascade } }
    create_join_table :roles, :users
    add_references
  end

  def add_references
    add_reference :posts, :editor
    add_reference :comments, :post, foreign_key: true
    add_reference :memberships, :team
    add_column :notes, :draft, :boolean
    create_table(:addresses) { |t| t.references :owner, polymorphic: true }
    %i[audits mentions].each do |name|
      create_table(name) { |t| t.references :subject, polymorphic: true }
    end
  end
end
